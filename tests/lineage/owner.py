"""The database's owner, who can turn the triggers off."""

import psycopg
from psycopg.rows import dict_row

from harmolog.lineage.graph.chain import GENESIS, Edge, record_hash


def as_owner(url):
    options = "-c search_path=harmolog -c session_replication_role=replica"
    return psycopg.connect(url, options=options, autocommit=True, row_factory=dict_row)


def rewrite_chains(owner):
    """Numbers and hashes every record anew, as a careful forger would."""
    owner.execute("UPDATE node SET seq = seq + 1000000")
    for project in owner.execute("SELECT id FROM project").fetchall():
        head = {"id": project["id"], "seq": 0, "hash": GENESIS}
        for node in owner.execute("SELECT * FROM node WHERE project_id = %(id)s ORDER BY seq", project).fetchall():
            query = "SELECT subject, relation, object, role FROM link WHERE record_id = %(id)s ORDER BY position"
            node |= {"seq": head["seq"] + 1, "previous": head["hash"]}
            node["hash"] = record_hash(node, [Edge(**link) for link in owner.execute(query, node)])
            owner.execute(
                "UPDATE node SET seq = %(seq)s, previous = %(previous)s, hash = %(hash)s WHERE id = %(id)s", node
            )
            head |= {"seq": node["seq"], "hash": node["hash"]}
        owner.execute("UPDATE project SET seq = %(seq)s, hash = %(hash)s WHERE id = %(id)s", head)
