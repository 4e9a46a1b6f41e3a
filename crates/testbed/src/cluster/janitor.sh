#!/bin/sh
# Reads process ids until the input closes, then ends those processes and deletes the folder $1.
servers=$(cat)
for server in $servers; do
  kill -s KILL "$server"
done
# Containers take a moment to die, and write to the folder until they do.
for _ in 1 2 3 4 5 6 7 8 9 10; do
  sleep 0.3
  rm -rf "$1" && break
done
