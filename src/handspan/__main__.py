from handspan.cli.main import main

main()
