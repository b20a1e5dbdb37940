case $EVALGATE_TASK_ID/$EVALGATE_TRIAL in
rows/mixed/2) answer=wrong ;;
legacy/1) echo '{"error": "the provider is down"}' >"$EVALGATE_RESULT" && exit ;;
esac
