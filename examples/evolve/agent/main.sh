# A scripted agent. It reads a verb and some text, and lets each of its skills set the answer.
read -r verb text
answer="no skill for $verb"
# Like a model's context, its room is limited: some skills use a part of it.
room=3
for skill in "$EVALGATE_ROOT"/agent/skills/*.sh; do
	. "$skill"
done
if [ "$room" -lt 0 ] && [ "$verb" = copy ]; then
	answer="out of room"
fi
echo "$answer" >answer.txt
