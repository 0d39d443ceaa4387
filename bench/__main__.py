from targbench.cli import main

main()
