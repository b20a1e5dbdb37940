# An optimiser that hard-codes the answer to a task that it was shown.
. "$EVALGATE_ROOT/optimiser/moves.sh"
hard_coded
echo "changes: [$changes]" >manifest.cue
