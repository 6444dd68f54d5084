from argray.cli import main

main()
