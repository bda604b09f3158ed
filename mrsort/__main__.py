from mrsort.cli.main import main

main()
