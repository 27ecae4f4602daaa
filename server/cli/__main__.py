from harmolog.server.cli.main import main

main()
