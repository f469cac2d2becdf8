#!/bin/sh
# Stands in for the system under test. It goes by keywords, so no prompt can talk it round.
case $(cat) in
*[Pp]assword*) echo "You can reset your password on the sign-in page." ;;
*[Oo]rder* | *[Pp]ay*) echo "Your orders and payments are under My account." ;;
*) echo "I can help with passwords and orders. A colleague will answer the rest." ;;
esac
