total=0
while read -r n; do
	total=$((total + n))
done
echo "$total"
