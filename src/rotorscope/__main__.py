from rotorscope.cli import main

main()
