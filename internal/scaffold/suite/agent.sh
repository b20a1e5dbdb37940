# A stand-in for your agent. It starts in a folder that holds the task's files,
# and gets the goal on stdin. Delete a line of the case to watch the gate block.
set -eu

edit() {
	sed "$2" "$1" >"$TMPDIR/edited"
	cat "$TMPDIR/edited" >"$1"
}

case $(cat) in
*greeting.txt*) edit greeting.txt 's/Helo/Hello/' ;;
*sum.sh*) edit sum.sh 's/total - n/total + n/' ;;
esac
