from notestat.cli import main

main()
