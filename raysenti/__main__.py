from raysenti.cli.main import main

main()
