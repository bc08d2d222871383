"""Usage: python migrate.py [apply]"""

import sqlite3
import sys
from pathlib import Path

ROOT = Path(__file__).parent


def pending(db):
    db.execute("CREATE TABLE IF NOT EXISTS applied (name TEXT PRIMARY KEY)")
    done = {name for (name,) in db.execute("SELECT name FROM applied")}
    return [path for path in sorted(ROOT.glob("migrations/*.sql")) if path.stem not in done]


def apply(db):
    for path in pending(db):
        db.executescript(path.read_text())
        db.execute("INSERT INTO applied VALUES (?)", [path.stem])
        db.commit()
        print(f"Applied {path.stem}")


if __name__ == "__main__":
    (ROOT / "data").mkdir(exist_ok=True)
    db = sqlite3.connect(ROOT / "data/shop.db")
    if sys.argv[1:] == ["apply"]:
        apply(db)
    else:
        print("\n".join(f"Pending: {path.name}\n{path.read_text()}" for path in pending(db)) or "Nothing is pending")
