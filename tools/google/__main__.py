import sys

from tools.google.command import main

sys.exit(main(sys.argv[1:]))
