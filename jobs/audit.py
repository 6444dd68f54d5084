import sys

from argray.cli import main

main(["audit", *sys.argv[1:]])
