answer=right
. "$EVALGATE_ROOT/agent/flaky.sh"
echo "$answer" >answer.txt
echo '{"port": 8080}' >config.json
rm -f stale.txt
echo '{"success_self_reported": true, "cost_units": 0.125, "input_tokens": 100, "cached_tokens": 40, "output_tokens": 7}' >"$EVALGATE_RESULT"
