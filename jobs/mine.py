import sys

from argray.cli import main

main(["mine", *sys.argv[1:]])
