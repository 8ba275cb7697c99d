# Branches over time, a panel for each of `subjects`. SUBJECT.plot has the seconds, and then the
# median, the least and the most of each of `peers`.
rows = (words(subjects) + 2) / 3
set terminal svg size 1080, 320 * rows font 'sans,12' background 'white'
set multiplot layout rows, 3
set xlabel 'seconds'
set ylabel 'branches'
set xrange [0:seconds * 1.03]
set grid
set key bottom right
do for [subject in subjects] {
    set title subject noenhanced
    plot for [i = 1:words(peers)] subject.'.plot' \
        using 1:(column(3 * i - 1)):(column(3 * i)):(column(3 * i + 1)) \
        with yerrorlines pointtype 0 linewidth 1.5 title word(peers, i)
    unset key
}
unset multiplot
