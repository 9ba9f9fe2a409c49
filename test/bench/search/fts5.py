# The peer of the search benchmark: SQLite's FTS5, in memory. It answers one JSON request a line.
import json
import sqlite3
import sys
import time

db = sqlite3.connect(':memory:')
for line in sys.stdin:
    request = json.loads(line)
    table = request['table']
    if 'documents' in request:
        db.execute(f"CREATE VIRTUAL TABLE {table} USING fts5(path, content, tokenize='porter unicode61')")
        db.executemany(f'INSERT INTO {table} VALUES (:path, :content)', request['documents'])
        db.execute(f"INSERT INTO {table}({table}) VALUES ('optimize')")
        answer = {'version': sqlite3.sqlite_version}
    else:
        start = time.perf_counter()
        query = f'SELECT path FROM {table} WHERE {table} MATCH ? ORDER BY bm25({table}) LIMIT 10'
        paths = [path for (path,) in db.execute(query, (request['match'],))] if request['match'] else []
        answer = {'paths': paths, 'ms': (time.perf_counter() - start) * 1000}
    print(json.dumps(answer), flush=True)
