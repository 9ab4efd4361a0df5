-- A private fact opens only to proof of who is asking, and not to someone who says the name.
-- Of those already kept, that is all but the ones known to have been told under a said name.
ALTER TABLE memories ADD COLUMN private INTEGER NOT NULL DEFAULT 0;
WITH in_rooms AS (
    SELECT person, room, text, json_extract(steps, '$[#-1].name') AS name FROM turns
    WHERE person IS NOT NULL AND steps LIKE '%"memory.%'
    AND source NOT IN ('chat', 'mcp') AND source NOT LIKE 'telegram%'
)
UPDATE memories SET private = 1 WHERE person IS NOT NULL AND (person, text) NOT IN (
    SELECT person, name FROM in_rooms WHERE name IS NOT NULL AND (person, room) IN (
        SELECT person, room FROM in_rooms WHERE instr(lower(text), person)
    )
);

-- Facts that were replaced, and wordings that were edited: those are their own successors.
CREATE TABLE earlier_memories (
    id INTEGER NOT NULL,
    text TEXT NOT NULL,
    person TEXT,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    updated_at REAL NOT NULL,
    private INTEGER NOT NULL,
    successor INTEGER NOT NULL
);
CREATE INDEX earlier_memories_by_id ON earlier_memories (id);
CREATE INDEX earlier_memories_by_successor ON earlier_memories (successor);

-- `claimed` is a name that was only said. `given` has the ids of the facts that the reply was
-- written with, as JSON; it is NULL where that was never recorded.
ALTER TABLE turns ADD COLUMN claimed TEXT;
ALTER TABLE turns ADD COLUMN given TEXT;
ALTER TABLE training_examples ADD COLUMN claimed TEXT;
ALTER TABLE training_examples ADD COLUMN given TEXT;
ALTER TABLE actions ADD COLUMN claimed TEXT;
ALTER TABLE actions ADD COLUMN given TEXT;
CREATE INDEX turns_by_person ON turns (person) WHERE person IS NOT NULL;
CREATE INDEX turns_by_claim ON turns (claimed) WHERE claimed IS NOT NULL;
CREATE INDEX turns_unrecorded ON turns (id) WHERE given IS NULL;
CREATE INDEX actions_unrecorded ON actions (id) WHERE given IS NULL;

-- What drew on each fact, so that forgetting is a look-up.
CREATE TABLE provenance (
    source INTEGER NOT NULL, -- a fact, or if negative what a turn stated
    holder TEXT NOT NULL, -- a table, or 'statements' for what a fact was learnt from
    id INTEGER NOT NULL,
    is_whole INTEGER NOT NULL, -- or else only the reply drew on it
    PRIMARY KEY (source, holder, id, is_whole)
) WITHOUT ROWID;
CREATE INDEX provenance_by_holder ON provenance (holder, id);

INSERT OR IGNORE INTO provenance
SELECT value, 'turns', turns.id, 1 FROM turns, json_each(drew_on) WHERE drew_on != '[]';
INSERT OR IGNORE INTO provenance
SELECT value, 'training_examples', one.id, 1 FROM training_examples AS one, json_each(drew_on);

CREATE TRIGGER turn_added AFTER INSERT ON turns BEGIN
    INSERT INTO provenance
    SELECT value, 'turns', new.id, 1 FROM json_each(new.drew_on)
    UNION SELECT value, 'turns', new.id, 0 FROM json_each(new.given);
END;
CREATE TRIGGER example_added AFTER INSERT ON training_examples BEGIN
    INSERT INTO provenance
    SELECT value, 'training_examples', new.id, 1 FROM json_each(new.drew_on)
    UNION SELECT value, 'training_examples', new.id, 1 FROM json_each(new.given);
END;
CREATE TRIGGER turn_removed AFTER DELETE ON turns BEGIN
    DELETE FROM provenance WHERE holder = 'turns' AND id = old.id;
END;
CREATE TRIGGER example_removed AFTER DELETE ON training_examples BEGIN
    DELETE FROM provenance WHERE holder = 'training_examples' AND id = old.id;
END;
CREATE TRIGGER action_removed AFTER DELETE ON actions BEGIN
    DELETE FROM provenance WHERE holder = 'actions' AND id = old.id;
END;

-- It has a row from when something is forgotten until the file has been rewritten.
CREATE TABLE rewrite_due (is_due INTEGER PRIMARY KEY)
