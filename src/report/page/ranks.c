// The histograms of a calibration's ranks.
#include "base/numbers.h"
#include "diagnostics/calibration.h"
#include "report/page/plots.h"

enum { MOST_SHOWN = 60, QUANTITY_BYTES = 2 * NAME_BYTES + CALIBRATION_BINS * NUMBER_BYTES };

// Those at fault come first.
void plot_ranks(const Calibration *calibration, Page *page) {
    size_t count = calibration->quantities.count,
           room = min_size(page_room(page) / QUANTITY_BYTES, MOST_SHOWN);
    page_open(page, "ranks", '[');
    for (size_t i = 0; i < 2 * count && room > 0; i++) {
        const RankedQuantity *one = &calibration->quantities.items[i < count ? i : i - count];
        if (!one->fault == (i < count))
            continue;
        room--;
        page_open(page, NULL, '{');
        page_text(page, "name", one->name, NAME_BYTES);
        page_text(page, "fault", one->fault ? one->fault : "", NAME_BYTES);
        page_numbers(page, "bins", one->bins, CALIBRATION_BINS);
        page_close(page, '}');
    }
    page_close(page, ']');
}
