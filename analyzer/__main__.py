from analyzer.cli.entry import main

main()
