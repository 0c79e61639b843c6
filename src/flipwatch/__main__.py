from flipwatch.cli.main import main

main()
