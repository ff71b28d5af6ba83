import sys

from jaxpedseg.cli import main

sys.exit(main())
