-- Routines and alerts that were made by voice. The sensors' alerts become some of them.
CREATE TABLE routines (
    id TEXT PRIMARY KEY,
    starts_on TEXT NOT NULL, -- its trigger, as JSON
    room TEXT, -- where it was asked for
    channel TEXT NOT NULL,
    person TEXT,
    command TEXT NOT NULL, -- empty for an alert
    once INTEGER NOT NULL
);

-- Of the config's routines too.
CREATE TABLE routine_progress (
    id TEXT PRIMARY KEY,
    progress NOT NULL -- armed, holding, due or told; or the Unix time up to which it has run
);

INSERT INTO routines
SELECT
    id,
    json_object('kind', 'sensor', 'room', room, 'quantity', quantity, 'above', above, 'value', value),
    asked_in, 'routine', NULL, '', 0
FROM thresholds ORDER BY rowid;

INSERT INTO routine_progress SELECT id, state FROM thresholds;

DROP TABLE thresholds
