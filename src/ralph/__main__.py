from ralph.cli.main import ralph

ralph()
