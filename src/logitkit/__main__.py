from logitkit.cli.main import main

main()
