from simulations.cli import main

main()
