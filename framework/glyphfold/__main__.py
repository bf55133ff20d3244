from glyphfold.cli import main

main()
