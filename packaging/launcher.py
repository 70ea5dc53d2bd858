"""Where both programs of the bundle start. Either runs the self-test when given `--self-test`."""

import multiprocessing
import sys
from pathlib import Path


def main() -> None:
    multiprocessing.freeze_support()
    if sys.argv[1:] == ["--self-test"]:
        from self_test import self_test

        self_test()
    elif Path(sys.executable).stem == "pabm":
        from pabm_cli.main import main as command_line

        command_line()
    else:
        from pabm_studio.main import main as studio

        sys.exit(studio())


if __name__ == "__main__":
    main()
