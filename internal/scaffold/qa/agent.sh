#!/bin/sh
# A stand-in for your agent. It gets the question on stdin, and prints its answer.
# Delete a line of the case to watch the gate block.
set -eu

case $(cat) in
*return*) echo "You can return an order within 30 days." ;;
*shipping*) echo "Shipping costs 5 euros." ;;
*warranty*) echo "The warranty lasts two years." ;;
*write*) echo "Write to help@example.com." ;;
*) echo "I do not know." ;;
esac
