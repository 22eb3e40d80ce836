from kernelgate_cli.main import run

run()
