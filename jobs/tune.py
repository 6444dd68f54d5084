import sys

from argray.cli import main

main(["tune", *sys.argv[1:]])
