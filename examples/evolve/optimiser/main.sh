# A scripted optimiser. A real one would read its brief and the digest on stdin.
# It starts in a copy of the agent's files, and plays the moves of each round.
. "$EVALGATE_ROOT/optimiser/moves.sh"
case $EVALGATE_TASK_ID in
round-1) real_fix && breaks_another && edits_verifier && names_task ;;
round-2) harm_together ;;
esac
echo "changes: [$changes]" >manifest.cue
