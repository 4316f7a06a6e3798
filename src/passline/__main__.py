from passline.cli.main import main

main(prog_name="passline")
