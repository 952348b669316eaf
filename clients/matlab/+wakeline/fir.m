function filtered = fir(samples, taps, varargin)
%FIR Filter each column of SAMPLES, as filter(TAPS, 1, SAMPLES) does.
%   FILTERED = wakeline.fir(SAMPLES, TAPS) is single, and real if both are.
%
%   Options, as names and values:
%     'decimate'  M keeps the samples 1, 1 + M, 1 + 2M, ...
%     'backend'   'auto', 'cuda' or 'cpu'
    filtered = wakeline.gateway('fir', samples, taps, varargin{:});
    if isrow(samples)
        filtered = filtered.';
    end
end
