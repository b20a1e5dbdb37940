if [ "$verb" = copy ]; then answer=$text; fi
