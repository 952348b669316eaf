function [map, doppler_hz, delay_samples] = ambiguity(reference, surveillance, rate_hz, varargin)
%AMBIGUITY The cross-ambiguity map of one interval, with a row for each Doppler line and a column for each delay.
%   [MAP, DOPPLER_HZ, DELAY_SAMPLES] = wakeline.ambiguity(REFERENCE, SURVEILLANCE, RATE_HZ)
%   The reference is zero before its first sample. Positive Doppler is a closing target. MAP is complex single.
%
%   Options, as names and values:
%     'delays'       how many, from 0 (400)
%     'max_doppler'  in Hz, on either side (300)
%     'window'       'none' (the default) or 'hann'
%     'backend'      'auto', 'cuda' or 'cpu'
    map = wakeline.gateway('ambiguity', reference, surveillance, rate_hz, varargin{:});
    highest = (size(map, 1) - 1) / 2;
    doppler_hz = (-highest:highest).' * double(rate_hz) / numel(reference);
    delay_samples = 0:size(map, 2) - 1;
end
