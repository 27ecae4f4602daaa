from harmolog.server.fronts.cli.main import main

main()
