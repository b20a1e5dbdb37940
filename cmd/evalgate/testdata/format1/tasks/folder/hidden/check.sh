#!/bin/sh
. lib/same.sh
same answer.txt right && printf '1..1\nok 1 answer\n'
