% Writes the files here that come from Octave.
counting = permute(reshape(0:23, 4, 3, 2), [3 2 1]);
s = struct('double', counting / 8, 'single', single(counting / 8), 'whole', int16(counting - 12), ...
           'truth', mod(counting, 3) == 0, 'text', 'héllo', 'other', {{1, 2}});
save('-v6', 'octave6.mat', '-struct', 's');
save('-v7', 'octave7.mat', '-struct', 's');
