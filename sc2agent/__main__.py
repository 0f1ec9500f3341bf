import sys

from sc2agent.cli import main

if __name__ == "__main__":
    sys.exit(main())
