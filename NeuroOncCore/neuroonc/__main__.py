import sys

from neuroonc.cli.main import main

sys.exit(main())
