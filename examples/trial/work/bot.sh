#!/bin/sh
# Stands in for the system on trial.
echo "Thank you for your message of $(wc -w) words. A colleague will answer it."
