from surgicue.cli.main import main

main()
