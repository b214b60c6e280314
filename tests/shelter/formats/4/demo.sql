INSERT INTO charges VALUES
    ('ch_1001', 'north', 'Desk lamp', 5000),
    ('ch_1002', 'north', 'Standing desk', 64000),
    ('ch_2001', 'south', 'Bookshelf', 12000);
