-- For forgetting: whose words they are (NULL for the household), and the ids of the facts that
-- the LLM drew on, as JSON.
ALTER TABLE turns ADD COLUMN person TEXT;
ALTER TABLE turns ADD COLUMN drew_on TEXT NOT NULL DEFAULT '[]';
ALTER TABLE training_examples ADD COLUMN person TEXT;
ALTER TABLE training_examples ADD COLUMN drew_on TEXT NOT NULL DEFAULT '[]'
