import sys

from argray.cli import main

main(["ingest", *sys.argv[1:]])
