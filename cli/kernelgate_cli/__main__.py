from kernelgate_cli.main import main

main(prog_name="kernelgate")
