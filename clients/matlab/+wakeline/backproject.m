function image = backproject(pulses, x_m, y_m, varargin)
%BACKPROJECT Form a radar or sonar image, with a row for each of Y_M and a column for each of X_M.
%   IMAGE = wakeline.backproject(PULSES, X_M, Y_M) is complex single. X_M and Y_M rise in even steps.
%   PULSES is a struct with the variables of a pulse file or of a Gotcha file, as load() gives it.
%
%   Options, as names and values:
%     'height'      of the plane, in metres (0)
%     'height_map'  the name of a GeoTIFF or NPY file
%     'window'      'none' (the default), 'taylor', 'hann' or 'hamming'; 'aperture_window' may differ
%     'upsample'    range bins for each sample (8)
%     'phase_sign'  -1 (the default) or 1
%     'backend'     'auto', 'cuda' or 'cpu'
    image = wakeline.gateway('backproject', pulses, x_m, y_m, varargin{:});
end
