INSERT INTO tasks VALUES
    (1, 'design', 'Draw the new icons', 'open'),
    (2, 'design', 'Choose a typeface', 'done'),
    (3, 'finance', 'Close the quarter', 'open');
